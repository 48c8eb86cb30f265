package host

func mapMemory(bytes int) ([]byte, error) {
	if err := claim(bytes); err != nil {
		return nil, err
	}
	defer mapped.Add(-int64(bytes)) // from then on it counts as heap
	return Aligned(bytes), nil
}

func unmapMemory([]byte) {}
