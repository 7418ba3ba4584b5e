"""What the library needs of the machine: settings, files, forks, logs and the broker."""
