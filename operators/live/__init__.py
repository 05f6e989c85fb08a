"""Live play in the viewport: driving, recording and auditioning."""
