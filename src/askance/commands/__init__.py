"""What each command does. `askance.api` imports one only when it is called."""
