from dao_tmux.review.repository import Repository


def test_what_names_no_file_or_commit_is_not_found(project):
    project.write("+first.txt", "one\n")
    (project.root / "top").symlink_to(".")
    project.commit("Add a file")
    repository = Repository.around(project.root)

    assert repository.blob_at("HEAD", "+first.txt")
    for name in (".", "..", "top", "a\0b"):
        assert repository.blob_at("HEAD", name) is None
    assert repository.commit_of("HEAD\0") is repository.tree_of("HEAD\0") is None
