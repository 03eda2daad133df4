from scenecaps.cli.app import main

main()
