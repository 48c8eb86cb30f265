package erased

// TablePreview returns a title for a *tensor.Table, and rows of text: names, dtypes, and then
// values, each after a label. Package tensor sets it, so that viz can draw what String prints.
var TablePreview func(t any) (title string, rows [][]string)
