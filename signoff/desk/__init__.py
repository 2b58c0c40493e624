"""All that can be asked of Signoff: `Desk` for programs, `UserDesk` for people."""
