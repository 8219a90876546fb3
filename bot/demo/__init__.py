"""A stand-in GitHub and Slack, and the demo that runs on them. The tests use them too."""
