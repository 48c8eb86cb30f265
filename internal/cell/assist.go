package cell

// An Assistant is an Interpreter that also helps with code that is being typed.
// It is never called while a cell runs. It takes any text, runs none of it and
// leaves the session as it was. Positions count bytes.
type Assistant interface {
	// Complete lists what could stand before the cursor.
	Complete(code string, cursor int) Completion
	// Inspect describes the name or the call at the cursor, or returns "".
	Inspect(code string, cursor int) string
	// Assess tells a console whether to run code or to ask for another line.
	Assess(code string) Assessment
}

// A Completion offers replacements for the text from Start to the cursor.
type Completion struct {
	Start   int
	Matches []Match
}

// A Match is one replacement.
type Match struct {
	Text      string
	Kind      string // such as "function", "variable" or "keyword"
	Signature string // the type, where there is one
}

// An Assessment is how finished a cell's text is.
type Assessment struct {
	Status Status
	Indent string // for the next line of an Incomplete cell
}

// A Status is spelled as in Jupyter's protocol.
type Status string

// Code is Incomplete if more lines could mend its syntax, and Invalid if none could.
const (
	Complete   Status = "complete"
	Incomplete Status = "incomplete"
	Invalid    Status = "invalid"
)
