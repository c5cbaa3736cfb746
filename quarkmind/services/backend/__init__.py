"""What commands see of a system, running or not, embedded or deployed."""
