module neighbour

go 1.26.0

require github.com/fluent/fluent-bit-go v0.0.0-20260909064720-9895046d00ce

require (
	github.com/go-viper/mapstructure/v2 v2.5.0 // indirect
	github.com/ugorji/go/codec v1.1.7 // indirect
)
