package decode

import "testing"

func TestARowWithTooManyValuesIsNotTakenForTheHeader(t *testing.T) {
	for body, line := range map[string]string{
		",user,action\n1,al,read\n2,di,read\n3,bob,read,write\n4,cy,read\n": "line 4",
		",user,action\n1,al,read\n2,bob,read,write\n":                       "line 3",
		",user,action\n1,bob,read,write\n2,al,read\n":                       "line 2",
		"id, user\n1, al\n2, bob, eve\n3, di\n":                             "line 3",
		"id,user\n\n1,al\n\n2,bob,eve\n":                                    "line 5",
		"Export\n,user,action\n1,al,read\n2,bob,read,write\n":               "line ",
	} {
		wantRefused(t, reply{body: body, format: CSV}, line)
	}
	wantRecords(t, reply{body: "Report, Audit\nOwner, Ann\n\nid,n,who\n1,2,a\n", format: CSV}, `{"id":"1","n":"2","who":"a"}`)
}
