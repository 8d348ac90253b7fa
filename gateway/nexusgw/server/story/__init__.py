"""What befell an operation, as the console, the API and `operation show` all tell it."""
