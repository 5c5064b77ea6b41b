from kaartspel.cli.main import main

main()
