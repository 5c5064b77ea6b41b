"""What every other folder needs: errors for people to read, and writing files safely."""
