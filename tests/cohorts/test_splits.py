import pytest

from mmray.common.errors import InputError

TABLE = "id,label,kin,a\nd,x,1,1.5\nc,y,1,2.5\nb,x,2,3.5\na,y,3,4.5\nq,QC,,3\n"
EXPECTED = [["R1", "a", "test"], ["R1", "b", "test"], ["R1", "c", "train"], ["R1", "d", "train"]]


def test_a_table_of_splits(load):
    splits = "Split,ID,Role\nR1,d,train\nR1,c,Train\nR1,b,test\nR1,a,test\nR1,q,test\n"
    assert (
        load(TABLE, {"s.csv": splits}, splits_file="s.csv").splits.to_numpy().tolist() == EXPECTED
    )


@pytest.mark.parametrize(("train", "test"), [("d, c", "b, a"), ("1, 2", "3, 4")])
def test_train_and_test_lists_hold_ids_or_rows(load, train, test):
    files = {"TrainList.txt": f"R1 : {train}\n", "TestList.txt": f"R1 : {test}\n"}
    assert load(TABLE, files, splits_file="TrainList.txt").splits.to_numpy().tolist() == EXPECTED


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a,train\n1,a,test", "sample 'a' in both"),
        ("1,a,train\n1,z,test", "lacks: 'z'"),
        ("1,a,train\n1,b,valid", "role 'valid'"),
        ("1,a,train\n1,b,train", "only train"),
    ],
)
def test_bad_splits_are_refused(load, rows, message):
    with pytest.raises(InputError, match=message):
        load(TABLE, {"s.csv": f"split,id,role\n{rows}\n"}, splits_file="s.csv", group="kin")
