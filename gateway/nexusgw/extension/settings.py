"""What a service declares its settings with."""

from nexusgw.base.policy import Duration, PositiveDuration
from nexusgw.base.settings import BaseURL, Limits, Secret, Section, SetupError
