"""Reading GitHub: requests, pacing, sign-in and the ETag cache."""
