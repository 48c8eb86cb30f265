package stdin

import "os"

// hasData cannot tell, as looking into a pipe here waits for its reader.
// So the slow reading of a very long line may bring the next prompt early.
func hasData(*os.File) bool { return false }
