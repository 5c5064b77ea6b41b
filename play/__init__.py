"""People at the table: in the browser and in the terminal."""
