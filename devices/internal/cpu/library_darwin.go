package cpu

func openLibrary(path string, _ []byte) (library, error) { return openFile(path) }
