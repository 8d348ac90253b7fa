from nexusgw.cli.main import main

main()
