"""tyto: where the sounds in a microphone-array recording come from."""
