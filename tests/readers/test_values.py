from recsys_core.readers.loading import load
from tests.readers.samples import table


def test_every_row_is_kept_or_counted():
    frame = table("user,item,rating", ",x,1", "a,,1", "a,x,", "a,y,?!", "b,x,2", "b,x,3", "c,y,4")
    data = load(frame)
    assert data.to_frame().values.tolist() == [["b", "x", 2], ["b", "x", 3], ["c", "y", 4]]
    reasons = ["no user", "no item", "no rating", "rating is not a number"]
    assert data.to_dict()["dropped"] == dict.fromkeys(reasons, 1)
    assert data.to_dict()["examples"]["rating is not a number"] == ["a, y, ?!"]
