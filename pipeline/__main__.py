from multibio.pipeline.cli import main

main()
