package host

func mapMemory(bytes int) ([]byte, error) { return Aligned(bytes), nil }

func unmapMemory([]byte) {}
