from molecules.cli.main import main

main()
