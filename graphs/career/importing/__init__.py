"""The parts of `cold_start`, which imports a whole career."""
