"""What chat tells the mind, apart from asking it to decide."""

from quarkmind.model.provenance import Erase

Experience = Erase
