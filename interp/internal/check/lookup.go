package check

import "go/types"

// Lookup returns what the cells so far have declared or imported by that name, or nil.
func (s *Session) Lookup(name string) types.Object { return s.names[name] }
