"""What every other package uses: settings, the logger and background tasks."""
