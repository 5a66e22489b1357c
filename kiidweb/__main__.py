from kiidweb.cli import main

main()
