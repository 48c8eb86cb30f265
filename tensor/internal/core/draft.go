package core

import (
	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/draft"
	"github.com/kiln-nb/kiln/tensor/internal/schedule"
)

// Draft writes what Realize would launch, if the values were on a device or, for nil, where they are.
func Draft(on *device.Device, values ...Value) (draft.Work, error) {
	return schedule.Draft(on, nodesOf(values)...)
}
