"""The login check, under the name that `doctor` calls."""

from quarkmind.services.gateway.platforms import account_name

whoami = account_name
