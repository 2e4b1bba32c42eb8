"""The live duel: a server and two clients over UDP on this machine."""
