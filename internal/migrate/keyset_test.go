package migrate

import (
	"errors"
	"fmt"
	"testing"

	"statemig/internal/rowdata"
)

func TestKeySetFindsEqualKeysAcrossSpills(t *testing.T) {
	for _, limit := range []int{0, 7, 100} {
		set := &keySet{limit: limit}
		for _, repeated := range []int{-1, 0, 499, 999, -1} {
			for i := range 1000 {
				set.add(fmt.Append(nil, i))
			}
			if repeated >= 0 {
				set.add(fmt.Append(nil, repeated))
			}
			if limit > 0 && len(set.hashes) >= limit {
				t.Errorf("%d hashes are in memory, past the limit of %d", len(set.hashes), limit)
			}
			if err := set.check(); errors.Is(err, rowdata.ErrKeyCollision) != (repeated >= 0) || repeated < 0 && err != nil {
				t.Errorf("limit %d, key %d repeated: %v", limit, repeated, err)
			}
		}
		if err := set.close(); err != nil {
			t.Error(err)
		}
	}
}
