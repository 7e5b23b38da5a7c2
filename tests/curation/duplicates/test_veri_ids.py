"""VeRi's vehicle ids, from the download's file names to a built manifest's splits."""

import motorpool
from tests import making


def test_the_pictures_of_one_veri_id_share_a_group_and_a_split(tmp_path):
    root, workspace = tmp_path / "VeRi", tmp_path / "workspace"
    paths = [
        f"image_test/{vehicle:04}_c{camera:03}_00012010_0.jpg"
        for vehicle in range(1, 13)
        for camera in (1, 2, 3)
    ]
    making.lay_out(root, paths)
    points = " ".join(f"{10 + 5 * n} {10 + 3 * n}" for n in range(20))
    making.write(root / "keypoint_test.txt", "".join(f"VeRi/{p} {points} 0\n" for p in paths))
    motorpool.ingest(root, workspace=workspace)
    assert motorpool.dedupe(workspace=workspace).groups == 12
    motorpool.build("veri776-keypoints", workspace=workspace)

    rows = motorpool.manifest("veri776-keypoints", workspace=workspace)
    by_id = rows.groupby(rows["path"].str.extract(r"/(\d+)_c", expand=False))
    assert by_id.size().tolist() == [3] * 12
    assert by_id[["group", "split"]].nunique().eq(1).all(axis=None)
    assert rows["group"].nunique() == 12
    assert rows["split"].nunique() > 1
