"""Work that is spread over processes, and that resumes after a kill."""
