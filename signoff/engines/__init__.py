"""Where threads live. The only code that reads or resumes a checkpoint for the desk."""
