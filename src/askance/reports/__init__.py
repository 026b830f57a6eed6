"""What people read: the terminal and report.html."""
