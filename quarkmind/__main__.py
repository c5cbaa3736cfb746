from quarkmind.cli.main import main

main()
