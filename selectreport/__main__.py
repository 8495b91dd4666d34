from selectreport.cli.commands import main

main()
