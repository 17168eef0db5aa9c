from paperloop.cli import main

main()
