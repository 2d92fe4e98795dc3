"""Many snapshots at once: those of a fleet's nodes, or those of one machine's nights."""
