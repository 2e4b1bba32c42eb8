"""`python -m deadreckon`."""

from deadreckon.cli import main

raise SystemExit(main())
