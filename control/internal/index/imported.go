package index

import (
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"
)

const importedClicks = 'i'

func (x *Index) addImported(batch *pebble.Batch, partition int, clicks int64) error {
	if clicks == 0 {
		return nil
	}
	key := binary.BigEndian.AppendUint16([]byte{importedClicks}, uint16(partition))
	stored, _, err := x.db.Read(nil, key)
	if err != nil {
		return err
	}
	before, _ := binary.Varint(stored)
	return batch.Set(key, binary.AppendVarint(nil, before+clicks), nil)
}

// ImportedClicks adds up those of all links, deleted ones too.
func (x *Index) ImportedClicks() (total int64, err error) {
	err = x.db.Scan([]byte{importedClicks}, nil, func(_, value []byte) (bool, error) {
		clicks, _ := binary.Varint(value)
		total += clicks
		return true, nil
	})
	return total, err
}
