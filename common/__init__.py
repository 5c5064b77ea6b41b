"""What every other folder needs: errors for people to read, and stopping and writing safely."""
