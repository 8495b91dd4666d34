from selectreport.cli import main

main()
