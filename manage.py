#!/usr/bin/env python
from kiidweb.cli import main

if __name__ == "__main__":
    main()
