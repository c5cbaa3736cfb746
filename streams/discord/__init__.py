"""What Discord says happened."""
