package mpi

import (
	"reflect"
	"testing"
)

func TestFindLaunch(t *testing.T) {
	type env = map[string]string
	for _, test := range []struct {
		env  env
		want *launch
	}{
		{env{}, nil},
		{env{"PMI_RANK": "0", "PMI_SIZE": "1"}, nil},
		{env{"PMI_RANK": "2", "PMI_SIZE": "4", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}, &launch{2, 4, mpich}},
		{env{"PMI_ID": "1"}, &launch{1, 0, mpich}},
		{env{"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2", "PMIX_RANK": "1"}, &launch{1, 2, openMPI}},
		{env{"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "1", "PMIX_RANK": "0"}, nil},
		{env{"SLURM_PROCID": "0"}, nil},
		{env{"SLURM_PROCID": "3", "SLURM_STEP_NUM_TASKS": "8"}, &launch{3, 8, mpich}},
	} {
		if got := findLaunch(func(name string) string { return test.env[name] }); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%v: got %+v, want %+v", test.env, got, test.want)
		}
	}
}
