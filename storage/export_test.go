package storage

const (
	StrayAge      = strayAge
	ScratchPrefix = scratchPrefix
)

var ChooseDir = chooseDir
