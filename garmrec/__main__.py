"""python -m garmrec, which is also what torchrun starts."""

from garmrec.cli import main

raise SystemExit(main())
